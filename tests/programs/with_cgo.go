// Go's runtime ends the process without libc's exit.
package main

// #include <stdlib.h>
import "C"
import "os"

func main() {
	// With no work after it, the runtime's start-up can look like growth.
	for i := 0; i < 500000; i++ {
		C.free(C.malloc(100))
	}
	os.Exit(len(os.Args) - 1)
}
