#include "options/target_options.h"

const char *joined_attributes(const struct invocation *invocation, size_t mattr_option)
{
    struct buffer list = {.memory = invocation->memory};
    for (size_t i = 0; i < invocation->arguments->options.count; i++) {
        const struct given_option *given = &invocation->arguments->options.items[i];
        if (given->option == mattr_option && *given->value)
            buffer_printf(&list, "%s%s", list.size ? "," : "", given->value);
    }
    return buffer_text(&list);
}

const ws_target *make_target(const struct invocation *invocation, const char *id, const char *attributes)
{
    ws_target **kept = MEMORY_NEW(invocation->memory, ws_target *);
    ws_error error;
    const ws_status status = ws_target_create(id, attributes, kept, &error);
    if (status == WS_NO_MEMORY)
        memory_fail(invocation->memory);
    if (status != WS_OK)
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "%s", error.message);
    return *kept;
}

const char *chosen_processor(const char *mcpu, const char *triple)
{
    return mcpu || !triple ? mcpu : ws_triple_processor(triple);
}

bool target_from_options(const struct invocation *invocation, size_t mcpu_option, size_t mattr_option,
                         const ws_target **target)
{
    return target_for_triple(invocation, NULL, mcpu_option, mattr_option, target);
}

bool target_for_triple(const struct invocation *invocation, const char *triple, size_t mcpu_option, size_t mattr_option,
                       const ws_target **target)
{
    const char *id = chosen_processor(option_value(invocation->arguments, mcpu_option), triple);
    *target = id ? make_target(invocation, id, joined_attributes(invocation, mattr_option)) : NULL;
    return !id || *target;
}
