// A file of its own, as it differs in every build.
#include "include/opkiln.h"

#ifdef OPKILN_BUILD_KEY
const char* opkiln_version() { return OPKILN_VERSION "+" OPKILN_BUILD_KEY; }
#else
const char* opkiln_version() { return OPKILN_VERSION; }
#endif
