/* A leak whose functions have the names that rustc gives, so that the tests need no Rust. */
#include <mleak/mleak.h>
#include <stdlib.h>

#ifdef V0
#define GROW "_RNvNtCslNYArtu3iFV_5alloc7raw_vec11finish_grow"
#define KEEP "_RNvXCscJEj9Xep4Zo_4leakINtB2_5StoreyENtB2_4Keep4keepB2_"
#else
#define GROW "_ZN5alloc7raw_vec11finish_grow17hd4cfbc7089650085E"
#define KEEP "_ZN51_$LT$leak..Store$LT$T$GT$$u20$as$u20$leak..Keep$GT$4keep17hee9ae5ce6e7e6ee8E"
#endif

void grow(int index) __asm__(GROW);
void keep(int index) __asm__(KEEP);

void *kept[40];

void grow(int index)
{
    kept[index] = calloc(1, 256 << 10);
}

void keep(int index)
{
    grow(index);
}

int main(void)
{
    for (int i = 0; i < 40; i++) {
        keep(i);
        mleak_step();
    }
    return 0;
}
