// The library's version, and the texts of its status codes.
#include <wavesmith.h>

const char *ws_version(void)
{
    return WAVESMITH_VERSION;
}

const char *ws_status_text(ws_status status)
{
    switch (status) {
    case WS_OK:
        return "done";
    case WS_BAD_INPUT:
        return "bad input";
    case WS_BAD_ARGUMENT:
        return "bad argument";
    case WS_NO_MEMORY:
        return "out of memory";
    case WS_WRITE_FAILED:
        return "the output was refused";
    case WS_STOPPED:
        return "stopped";
    }
    return "unknown status";
}
