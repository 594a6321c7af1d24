/* The extension of extension_cycle.py. It declares what it uses of Python, so as to need no headers. */
extern "C" {
void Py_IncRef(void *object);
void Py_DecRef(void *object);
void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule));
void *PyCapsule_GetPointer(void *capsule, const char *name);
}

class Subscription
{
    void *callback;

  public:
    explicit Subscription(void *function) : callback(function)
    {
        Py_IncRef(callback);
    }
    virtual ~Subscription()
    {
        Py_DecRef(callback);
    }
};

static void unsubscribe(void *capsule)
{
    delete static_cast<Subscription *>(PyCapsule_GetPointer(capsule, nullptr));
}

extern "C" void *subscribe(void *callback)
{
    return PyCapsule_New(new Subscription(callback), nullptr, unsubscribe);
}
