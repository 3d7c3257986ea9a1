// What OpenCL C never emits: section groups, virtual calls, dynamic LDS and a stack of unknown size.
#define KERNEL __attribute__((global))
#define DEVICE __attribute__((device))

template <int Step> DEVICE __attribute__((noinline)) int next_ticket(int queue)
{
    static int tickets[4] = {1, Step, 3, 4};
    return tickets[queue & 3] += Step;
}

struct Rule {
    DEVICE virtual int apply(int x) { return x + 1; }
};

struct TicketRule : Rule {
    DEVICE int apply(int x) override { return next_ticket<3>(x); }
};

extern __attribute__((shared)) int exchanged[];

template <class T> KERNEL void transform(T *values, Rule *given, int count)
{
    const int lane = __builtin_amdgcn_workitem_id_x();
    TicketRule own;
    Rule *rule = lane & 1 ? given : &own;
    int history[count];
    history[lane % count] = rule->apply(lane);
    values[lane] += next_ticket<2>(exchanged[lane]) + history[count / 2];
}

#ifndef ELEMENT
#define ELEMENT float
#endif
template KERNEL void transform<ELEMENT>(ELEMENT *, Rule *, int);
