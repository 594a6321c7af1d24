# cmake -DNAME=symbol -DOUTPUT=file.c -DINPUTS=a,b -P embed.cmake: the inputs, joined, as a C string.
string(REPLACE "," ";" INPUTS "${INPUTS}")
set(bytes "")
foreach(input ${INPUTS})
    file(READ ${input} digits HEX)
    string(APPEND bytes ${digits})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(WRITE ${OUTPUT} "const unsigned char ${NAME}[] = {${bytes} 0};\n")
