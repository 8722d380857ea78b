// The C interface between gatehouse and the shim that it compiles against a
// runner's PyTorch. Every call must come from the same thread.
#ifndef GATEHOUSE_TORCH_API_H
#define GATEHOUSE_TORCH_API_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { GH_OK, GH_FAILED, GH_OUT_OF_MEMORY } gh_status;

typedef struct {
  int64_t vocabulary, layers, heads, width;
  int64_t batch;
  int64_t sequence; // the longest that the model is given
} gh_shape;

typedef struct gh_trainer gh_trainer;
typedef struct gh_decoder gh_decoder;

// Calls that compute may return before the device has done the work.
typedef struct {
  const char *(*last_error)(void);
  gh_status (*count_gpus)(int64_t *count);
  gh_status (*use_device)(const char *name, int threads);
  gh_status (*synchronize)(void);

  // The most bytes that tensors held on the device between the two calls.
  gh_status (*start_meter)(void);
  gh_status (*stop_meter)(int64_t *peak);

  gh_status (*new_trainer)(gh_shape shape, double learning_rate, gh_trainer **trainer);
  gh_status (*train_step)(gh_trainer *trainer);
  gh_status (*last_loss)(gh_trainer *trainer, double *loss);
  void (*free_trainer)(gh_trainer *trainer);

  gh_status (*new_decoder)(gh_shape shape, int64_t prompt, gh_decoder **decoder);
  gh_status (*prefill)(gh_decoder *decoder);
  gh_status (*decode)(gh_decoder *decoder);
  gh_status (*cache_error)(gh_decoder *decoder, double *error);
  void (*free_decoder)(gh_decoder *decoder);
} gh_torch_api;

extern __attribute__((visibility("default"))) const gh_torch_api gh_torch;

#ifdef __cplusplus
}
#endif

#endif
