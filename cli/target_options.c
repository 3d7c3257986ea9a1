#include "target_options.h"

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

bool target_from_options(const struct invocation *invocation, size_t mcpu_option, size_t mattr_option,
                         struct target *target)
{
    *target = (struct target){0};
    const char *id = option_value(invocation->arguments, mcpu_option);
    if (!id)
        return true;
    struct target_error error;
    if (target_parse_id(target, slice_of(id), &error) &&
        target_apply_attributes(target, slice_of(joined_attributes(invocation, mattr_option)), &error))
        return true;
    diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "%s", error.message);
    return false;
}
