// Times the library's calls, beside LLVM's disassembler where it has the same call.
//
//     wavesmith-bench assemble|decode|print|yaml PROCESSOR FILE
//
// Prints a JSON list: the seconds for one kernel, instruction or document, ours and then LLVM's.
#include <wavesmith.h>

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <yaml.h>

enum { LEAST_ROUNDS = 5, LEAST_SECONDS = 3, KERNELS_IN_A_ROUND = 2000, YAML_IN_A_ROUND = 1 << 20 };

struct subject {
    ws_target *target;
    LLVMDisasmContextRef llvm;
    uint8_t *bytes;
    size_t size;
};

// Returns how many items it did.
typedef size_t work_function(const struct subject *subject);

static size_t assemble(const struct subject *subject)
{
    for (int i = 0; i < KERNELS_IN_A_ROUND; i++) {
        ws_buffer code_object;
        if (ws_assemble((const char *)subject->bytes, subject->size, NULL, &code_object) != WS_OK)
            errx(1, "the kernel does not assemble");
        ws_buffer_free(&code_object);
    }
    return KERNELS_IN_A_ROUND;
}

static size_t checked_size(size_t size)
{
    if (!size)
        errx(1, "an instruction does not decode");
    return size;
}

static size_t decode(const struct subject *subject)
{
    size_t count = 0;
    ws_instruction instruction;
    for (size_t at = 0; at < subject->size; count++)
        at += checked_size(ws_decode(subject->target, subject->bytes + at, subject->size - at, &instruction));
    return count;
}

static size_t print(const struct subject *subject)
{
    size_t count = 0;
    ws_instruction instruction;
    char text[WS_TEXT_CAPACITY];
    for (size_t at = 0; at < subject->size; count++) {
        at += checked_size(ws_decode(subject->target, subject->bytes + at, subject->size - at, &instruction));
        ws_print(&instruction, WS_SYNTAX_LLVM, text, sizeof text);
    }
    return count;
}

static size_t print_with_llvm(const struct subject *subject)
{
    size_t count = 0;
    char text[WS_TEXT_CAPACITY];
    for (size_t at = 0; at < subject->size; count++)
        at += checked_size(
            LLVMDisasmInstruction(subject->llvm, subject->bytes + at, subject->size - at, at, text, sizeof text));
    return count;
}

// The least that metadata can cost: libyaml's events, with nothing made of them.
static size_t parse_yaml(const struct subject *subject)
{
    const size_t count = 1 + YAML_IN_A_ROUND / subject->size;
    for (size_t i = 0; i < count; i++) {
        yaml_parser_t parser;
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, subject->bytes, subject->size);
        for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_DOCUMENT_END_EVENT;) {
            yaml_event_t event;
            if (!yaml_parser_parse(&parser, &event) || event.type == YAML_STREAM_END_EVENT)
                errx(1, "the metadata is no YAML document");
            type = event.type;
            yaml_event_delete(&event);
        }
        yaml_parser_delete(&parser);
    }
    return count;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double seconds_for_one(work_function *work, const struct subject *subject)
{
    const double start = thread_seconds();
    const size_t count = work(subject);
    return (thread_seconds() - start) / (double)count;
}

// The two take turns, and each one's best round counts. The rounds outlast a slow spell of the machine.
static void measure(work_function *ours, work_function *theirs, const struct subject *subject)
{
    double our_best = INFINITY;
    double their_best = INFINITY;
    for (int round = 0; round < LEAST_ROUNDS || thread_seconds() < LEAST_SECONDS; round++) {
        our_best = fmin(our_best, seconds_for_one(ours, subject));
        if (theirs)
            their_best = fmin(their_best, seconds_for_one(theirs, subject));
    }
    if (theirs)
        printf("[%g, %g]\n", our_best, their_best);
    else
        printf("[%g]\n", our_best);
}

static struct subject open_subject(const char *processor, const char *path)
{
    struct subject subject = {0};
    ws_error error;
    if (ws_target_create(processor, NULL, &subject.target, &error) != WS_OK)
        errx(1, "%s", error.message);

    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    subject.llvm = LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", processor, NULL, 0, NULL, NULL);

    struct stat file;
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        err(1, "%s", path);
    subject.size = (size_t)file.st_size;
    subject.bytes = mmap(NULL, subject.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    if (subject.bytes == MAP_FAILED)
        err(1, "%s", path);
    return subject;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: assemble|decode|print|yaml PROCESSOR FILE");
    const struct subject subject = open_subject(argv[2], argv[3]);
    if (strcmp(argv[1], "assemble") == 0)
        measure(assemble, NULL, &subject);
    else if (strcmp(argv[1], "decode") == 0)
        measure(decode, NULL, &subject);
    else if (strcmp(argv[1], "print") == 0)
        measure(print, print_with_llvm, &subject);
    else if (strcmp(argv[1], "yaml") == 0)
        measure(parse_yaml, NULL, &subject);
    else
        errx(2, "there is no work '%s'", argv[1]);
    return 0;
}
