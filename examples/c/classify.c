/* Prints the best class for a grey 28 x 28 image, on the digits model of deploy/examples.py. */
#include <opkiln.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 2) return fprintf(stderr, "Usage: classify MODEL\n"), 2;

  opkiln_error error;
  opkiln_session* session = opkiln_open(argv[1], /*threads=*/1, &error);
  if (session == NULL) return fprintf(stderr, "%s\n", error.message), 1;

  float pixels[28 * 28];
  for (int i = 0; i < 28 * 28; ++i) pixels[i] = 0.5F;
  const int64_t dims[] = {1, 1, 28, 28};
  const opkiln_tensor image = {"image", OPKILN_FLOAT, 4, dims, pixels, sizeof pixels};
  const opkiln_tensor* outputs = opkiln_run(session, &image, 1, &error);
  if (outputs == NULL) {
    fprintf(stderr, "%s\n", error.message);
    opkiln_close(session);
    return 1;
  }

  const float* scores = outputs[0].data;
  size_t best = 0;
  for (size_t i = 1; i < outputs[0].bytes / sizeof(float); ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %zu, score %f\n", best, scores[best]);
  opkiln_close(session);
  return 0;
}
