#include "shim/tracker/state.h"

struct tracker tracker;
enum tracker_state tracker_state;
bool tracker_is_confined;
