#include "cpython/strings.h"

static size_t put_utf8(char *out, uint32_t letter)
{
    /* os.fsdecode turns each byte that is not UTF-8 into one of these surrogates. */
    if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
        *out = (char)letter;
        return 1;
    }
    size_t length = letter < 0x800 ? 2 : letter < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, letter >>= 6)
        out[i] = (char)(0x80 | (letter & 0x3f));
    out[0] = (char)(0xf00 >> length | letter);
    return length;
}

const char *cpython_read_string(const struct cpython *python, uintptr_t string, char *text, size_t size)
{
    enum { LONGEST_LETTER = 4 };
    uintptr_t letters = cpython_string_data(python, string);
    uint32_t state = cpython_string_state(python, string);
    size_t width = (state & CPYTHON_STRING_KIND_MASK) >> 2, count = cpython_size_of(python, string),
           length = 0;
    if (!letters || width > sizeof(uint32_t)) {
        text[length++] = '?';
    } else if (state & CPYTHON_STRING_ASCII) {
        length = count < size ? count : size - 1;
        cpython_read(&python->memory, letters, text, length);
    } else {
        for (size_t i = 0; i < count && length + LONGEST_LETTER < size; i++) {
            uint32_t letter = 0;
            cpython_read(&python->memory, letters + i * width, &letter, width);
            length += put_utf8(text + length, letter);
        }
    }
    text[length] = '\0';
    return text;
}

const char *cpython_read_c_string(const struct cpython *python, uintptr_t address, char *text, size_t size)
{
    /* An aligned piece lies in one page, and the page after the string's last may not be mapped. */
    enum { PIECE = 64 };
    size_t length = 0;
    while (address && length < size - 1 && !memchr(text, '\0', length)) {
        size_t piece = PIECE - (address + length) % PIECE;
        piece = piece < size - 1 - length ? piece : size - 1 - length;
        cpython_read(&python->memory, address + length, text + length, piece);
        length += piece;
    }
    text[length] = '\0';
    return text;
}
