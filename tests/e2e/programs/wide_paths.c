// Opens a model through ONNX Runtime's C API on Windows, by the numbers of its functions.
#include <stdio.h>
#include <wchar.h>

typedef void* (*Function)(void*, void*, void*, void*);
typedef struct {
  const Function* (*get_api)(unsigned version);
} Base;

const Base* OrtGetApiBase(void);

int wmain(int count, wchar_t** arguments) {
  enum { kCreateEnv = 3, kCreateSession = 7, kSessionGetInputCount = 30 };
  const Function* api = OrtGetApiBase()->get_api(17);
  void *environment = NULL, *session = NULL;
  size_t inputs = 0;
  if (count != 2 || api[kCreateEnv](NULL, "test", &environment, NULL) ||
      api[kCreateSession](environment, arguments[1], NULL, &session) ||
      api[kSessionGetInputCount](session, &inputs, NULL, NULL)) {
    return 1;
  }
  printf("%d input\n", (int)inputs);
  return 0;
}
