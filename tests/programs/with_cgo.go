// Go's runtime ends the process without libc's exit.
package main

// #include <stdlib.h>
import "C"
import "os"

func main() {
	C.free(C.malloc(100))
	os.Exit(len(os.Args) - 1)
}
