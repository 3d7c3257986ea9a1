// Valid kernels that make a compiler copy, merge and store values that it has never made.
#define ID __builtin_amdgcn_workitem_id_x()

typedef struct {
    char a;
    long b;
    float3 c;
} padded;

kernel void last_match(global int *p, int n)
{
    int found;
    for (int i = 0; i < n; i++)
        if (p[i + ID] > 3)
            found = p[i];
    p[ID] = found;
}

kernel void first_repeat(global int *p, int n)
{
    int i = 0, previous;
    bool is_odd;
    for (;; i++) {
        const int value = p[i + ID];
        if ((i && value == previous) || value > n) {
            is_odd = value & 1;
            break;
        }
        previous = value;
    }
    if (is_odd)
        p[0] = i;
}

kernel void with_holes(global padded *p, int a, int b, int c)
{
    padded item;
    item.a = ID;
    item.b = a * b + c;
    p[ID] = item;
}

static __attribute__((noinline)) int first_of(int used, int unused) { return used * used; }

kernel void call_without_stack(global int *p) { p[ID] = first_of(p[0], 0); }
