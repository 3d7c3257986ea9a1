// Streaming output: text gathers in a buffer and goes to the caller's sink in large writes.
#ifndef WAVESMITH_BASE_SINK_H
#define WAVESMITH_BASE_SINK_H

#include "base/buffer.h"

// `write` returns false to stop the work, and never unwinds. It may be called from any thread, but from one at a time.
struct sink {
    bool (*write)(void *context, const char *data, size_t size);
    void *context;
};

// Start one as (struct stream){.text.memory = memory, .sink = sink}, and end with stream_flush().
struct stream {
    struct buffer text;
    struct sink sink;
    bool failed; // The sink refused a write. Everything after it is dropped.
};

// Small enough to stay in the cache, and large enough that the system calls do not count.
enum { STREAM_WRITE_SIZE = 128 * 1024 };

// Returns false if any write so far has failed.
bool stream_flush(struct stream *stream);

// Writes bytes that are too many to be worth copying.
bool stream_write(struct stream *stream, struct slice bytes);

static inline void stream_flush_if_full(struct stream *stream)
{
    if (stream->text.size >= STREAM_WRITE_SIZE)
        stream_flush(stream);
}

#endif
