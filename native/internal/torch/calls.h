// cgo cannot call through a function pointer, so each entry of the shim's table has a caller here.
#ifndef GATEHOUSE_TORCH_CALLS_H
#define GATEHOUSE_TORCH_CALLS_H

#include "shim/api.h"

typedef const gh_torch_api *gh_api;

static inline const char *last_error(gh_api api) { return api->last_error(); }
static inline gh_status count_gpus(gh_api api, int64_t *count) { return api->count_gpus(count); }
static inline gh_status use_device(gh_api api, const char *name, int threads) { return api->use_device(name, threads); }
static inline gh_status synchronize(gh_api api) { return api->synchronize(); }
static inline gh_status start_meter(gh_api api) { return api->start_meter(); }
static inline gh_status stop_meter(gh_api api, int64_t *peak) { return api->stop_meter(peak); }

static inline gh_status new_trainer(gh_api api, gh_shape shape, double learning_rate, gh_trainer **trainer) {
  return api->new_trainer(shape, learning_rate, trainer);
}
static inline gh_status train_step(gh_api api, gh_trainer *trainer) { return api->train_step(trainer); }
static inline gh_status last_loss(gh_api api, gh_trainer *trainer, double *loss) {
  return api->last_loss(trainer, loss);
}
static inline void free_trainer(gh_api api, gh_trainer *trainer) { api->free_trainer(trainer); }

static inline gh_status new_decoder(gh_api api, gh_shape shape, int64_t prompt, gh_decoder **decoder) {
  return api->new_decoder(shape, prompt, decoder);
}
static inline gh_status prefill(gh_api api, gh_decoder *decoder) { return api->prefill(decoder); }
static inline gh_status decode(gh_api api, gh_decoder *decoder) { return api->decode(decoder); }
static inline gh_status cache_error(gh_api api, gh_decoder *decoder, double *error) {
  return api->cache_error(decoder, error);
}
static inline void free_decoder(gh_api api, gh_decoder *decoder) { api->free_decoder(decoder); }

#endif
