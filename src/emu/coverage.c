// Which instructions cannot be run.
#include "emu/meaning.h"
#include "emu/run.h"
#include "isa/forms.h"

void list_without_meaning(const struct target *target, struct buffer *out)
{
    for (size_t mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++) {
        bool is_missing = false;
        struct meaning meaning;
        FOR_FORMS (first_form(target->processor->generation, mnemonic), form)
            is_missing |=
                form->mnemonic == mnemonic && target_meets(target, form->condition) &&
                !(target_has(target, FEATURE_RUNNABLE) && find_meaning(form_operation(form), HOST_PORTABLE, &meaning));
        if (is_missing)
            buffer_printf(out, "%.*s\n", SLICE_ARGS(mnemonic_name(mnemonic)));
    }
}
