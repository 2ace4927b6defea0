/* Lets a library that is linked with a new glibc run on any since 2.17.
 *
 * These functions have been given new versions since then, which a link would demand. So the link first finds
 * them here, without a version, in a library that calls itself libpthread.so.0. At run time that name gives
 * the system's own, where glibc kept its threads until 2.34, and each function is found wherever it then is.
 */
#define STAND_IN(name) \
  void name(void) {}
#define WITH_FLOAT(name) STAND_IN(name) STAND_IN(name##f)

STAND_IN(__libc_start_main)
STAND_IN(dlerror)
STAND_IN(dlopen)
STAND_IN(dlsym)
STAND_IN(pthread_create)
STAND_IN(pthread_join)
STAND_IN(pthread_once)
WITH_FLOAT(exp)
WITH_FLOAT(exp2)
WITH_FLOAT(exp10)
WITH_FLOAT(fmod)
WITH_FLOAT(hypot)
WITH_FLOAT(lgamma)
WITH_FLOAT(log)
WITH_FLOAT(log2)
WITH_FLOAT(pow)
