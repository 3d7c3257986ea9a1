// A JIT: writes a gfx1201 kernel for one polynomial, with the coefficients in its instructions, and assembles it in
// memory. A real one would hand the code object to hipModuleLoadData(); this one writes it to standard output.
//
//     jit 1 0.5 0.25 > polynomial.hsaco      # x[i] = 1 + 0.5 x[i] + 0.25 x[i]^2, for one group of work-items
#include <wavesmith.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char prologue[] = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1201\"\n"
                               ".globl polynomial\n"
                               ".p2align 8\n"
                               ".type polynomial, @function\n"
                               "polynomial:\n"
                               "  s_load_b64 s[0:1], s[0:1], 0\n"
                               "  v_lshlrev_b32 v0, 2, v0\n"
                               "  v_mov_b32 v2, 0\n"
                               "  s_wait_kmcnt 0\n"
                               "  global_load_b32 v1, v0, s[0:1]\n"
                               "  s_wait_loadcnt 0\n";

static const char epilogue[] = "  global_store_b32 v0, v2, s[0:1]\n"
                               "  s_endpgm\n"
                               ".size polynomial, . - polynomial\n"
                               ".rodata\n"
                               ".p2align 6\n"
                               ".amdhsa_kernel polynomial\n"
                               "  .amdhsa_user_sgpr_kernarg_segment_ptr 1\n"
                               "  .amdhsa_kernarg_size 8\n"
                               "  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr\n"
                               "  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr\n"
                               ".end_amdhsa_kernel\n"
                               ".amdgpu_metadata\n"
                               "amdhsa.version: [1, 2]\n"
                               "amdhsa.kernels:\n"
                               "- { .name: polynomial, .symbol: polynomial.kd, .sgpr_count: 2, .vgpr_count: 3,\n"
                               "    .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 32,\n"
                               "    .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,\n"
                               "    .max_flat_workgroup_size: 1024,\n"
                               "    .args: [{ .offset: 0, .size: 8, .value_kind: global_buffer }] }\n"
                               ".end_amdgpu_metadata\n";

// Horner's rule, from the highest coefficient down. Returns false if one is no number.
static bool write_kernel(FILE *source, char **coefficients, int count)
{
    fputs(prologue, source);
    while (count-- > 0) {
        char *end;
        const float coefficient = strtof(coefficients[count], &end);
        if (*end || end == coefficients[count])
            return false;
        uint32_t bits;
        memcpy(&bits, &coefficient, sizeof bits);
        fprintf(source, "  v_fmaak_f32 v2, v2, v1, 0x%" PRIx32 "\n", bits);
    }
    fputs(epilogue, source);
    return true;
}

static void print_diagnostic(void *context, const ws_diagnostic *diagnostic)
{
    fprintf(context, "line %zu: %s\n", diagnostic->line, diagnostic->message);
}

int main(int argc, char **argv)
{
    char *text = NULL;
    size_t size = 0;
    FILE *source = open_memstream(&text, &size);
    const bool has_numbers = source && argc > 1 && write_kernel(source, argv + 1, argc - 1);
    if (!source || fclose(source) != 0 || !has_numbers) {
        fputs("usage: jit COEFFICIENT... > OUTPUT\n", stderr);
        free(text);
        return 2;
    }

    const ws_assemble_options options = {.size = sizeof options, .on_diagnostic = print_diagnostic, .context = stderr};
    ws_buffer code_object;
    const ws_status status = ws_assemble(text, size, &options, &code_object);
    free(text);
    if (status != WS_OK) {
        fprintf(stderr, "jit: %s\n", ws_status_text(status));
        return 1;
    }

    const bool written = fwrite(code_object.data, code_object.size, 1, stdout) == 1 && fflush(stdout) == 0;
    ws_buffer_free(&code_object);
    return written ? 0 : 1;
}
