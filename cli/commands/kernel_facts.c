#include "commands/kernel_facts.h"

bool next_kernel(struct kernel_facts *facts)
{
    while ((facts->kernel = ws_code_object_kernel(facts->code_object, facts->next_index)) && !facts->kernel->is_chosen)
        facts->next_index++;
    if (!facts->kernel)
        return false;
    const size_t index = facts->next_index++;
    facts->unknown_words = ws_kernel_instruction_mix(facts->code_object, index, facts->mix, CLASS_COUNT);
    facts->instruction_count = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        facts->instruction_count += facts->mix[i];
    facts->argument_count = ws_kernel_arguments(facts->code_object, index, NULL, 0);
    facts->arguments = memory_resize(facts->memory, facts->arguments, facts->argument_count, sizeof(ws_argument));
    ws_kernel_arguments(facts->code_object, index, facts->arguments, facts->argument_count);
    return true;
}
