// Targets.
#include "api/handles.h"
#include "object/descriptor.h"
#include "object/identity.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

ws_status fail_with(ws_error *error, ws_status status, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        error->column = 0;
    }
    return status;
}

const char *ws_processor_name(size_t index)
{
    return index < PROCESSOR_COUNT ? processors[index].name : NULL;
}

void wrap_target(struct ws_target *out, const struct target *target)
{
    out->target = *target;
    target_id(target, out->id);
}

ws_status ws_target_create(const char *id, const char *attributes, ws_target **target, ws_error *error)
{
    *target = NULL;
    struct target parsed;
    struct target_error why;
    if (!target_parse_id(&parsed, slice_of(id), &why) ||
        !target_apply_attributes(&parsed, slice_of(attributes ? attributes : ""), &why))
        return fail_with(error, WS_BAD_INPUT, "%s", why.message);
    *target = malloc(sizeof **target);
    if (!*target)
        return fail_with(error, WS_NO_MEMORY, "%s", ws_status_text(WS_NO_MEMORY));
    wrap_target(*target, &parsed);
    return WS_OK;
}

void ws_target_free(ws_target *target)
{
    free(target);
}

const char *ws_target_id(const ws_target *target)
{
    return target->id;
}

unsigned ws_target_wave_size(const ws_target *target)
{
    return target_has(&target->target, FEATURE_WAVE64) ? 64 : 32;
}

bool ws_target_is_cu_mode(const ws_target *target)
{
    return target_has(&target->target, FEATURE_CUMODE) ||
           descriptor_field_named(&target->target, SLICE("workgroup_processor_mode")) == DESCRIPTOR_FIELD_ROWS;
}

const char *ws_triple_name(const char *triple)
{
    enum os_abi os_abi;
    return triple_parse(slice_of(triple), &os_abi) ? triple_name(os_abi) : NULL;
}

const char *ws_triple_processor(const char *triple)
{
    const struct processor *processor = triple_processor(slice_of(triple));
    return processor ? processor->name : NULL;
}
