// LLVM's offload binaries, which clang's new driver puts in the section .llvm.offloading. Each holds images, and for
// each image a map of strings with its triple and its processor.
#ifndef WAVESMITH_OBJECT_BUNDLE_OFFLOAD_BINARY_H
#define WAVESMITH_OBJECT_BUNDLE_OFFLOAD_BINARY_H

#include "object/bundle/bundle.h"

#define OFFLOAD_BINARY_MAGIC "\x10\xff\x10\xad"

// Like bundle_read(). Each image gets the id that a bundle would give it.
bool offload_binary_read(const struct bundle_reader *reader, struct slice bytes, struct bundle *out);

#endif
