/* Uses Python for a moment, and does its own work, which leaks, afterwards. */
#include "support.h"

void Py_Initialize(void);
void Py_Finalize(void);

static void *kept[400];

int main(void)
{
    Py_Initialize();
    Py_Finalize();
    for (int i = 0; i < 400; i++) {
        kept[i] = keep(malloc(100000)); /* culprit */
        work_for(1000);
    }
    return !keep(kept);
}
