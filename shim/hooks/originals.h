/* Finds a C++ library's own function from an object of one of its classes. Two libraries may each have the
 * class, and each object must get its own library's code. */
#ifndef MLEAK_HOOKS_ORIGINALS_H
#define MLEAK_HOOKS_ORIGINALS_H

enum { MOST_CLASSES = 16 };

struct originals {
    const char *name;
    const char *libraries[2]; /* where to look last; the second may be NULL */
    unsigned count;
    struct {
        const void *class;
        void *function;
    } known[MOST_CLASSES];
};

/* `self` has virtual functions. Takes the loader's lock for the first object of each class. May be NULL. */
void *original_for(struct originals *originals, const void *self);

#endif
