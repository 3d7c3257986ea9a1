#include "base/sink.h"

static void pass_on(struct stream *stream, struct slice bytes)
{
    if (bytes.size && !stream->failed)
        stream->failed = !stream->sink.write(stream->sink.context, bytes.data, bytes.size);
}

bool stream_flush(struct stream *stream)
{
    pass_on(stream, buffer_slice(&stream->text));
    stream->text.size = 0;
    return !stream->failed;
}

bool stream_write(struct stream *stream, struct slice bytes)
{
    stream_flush(stream);
    pass_on(stream, bytes);
    return !stream->failed;
}
