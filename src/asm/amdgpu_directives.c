#include "asm/directive.h"

const struct directive amdgpu_directives[] = {{0}};

void amdgpu_start_of_source(struct assembler *as)
{
    (void)as;
}

void amdgpu_end_of_source(struct assembler *as)
{
    if (asm_require_target(as))
        as->object->identity = identity_of_target(&as->target, as->options->os_abi, CODE_OBJECT_DEFAULT);
}
