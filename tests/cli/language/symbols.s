//--- set-again
x = 1
y = 2
.long x
x = x + 2
.long x
.set y, x * y
.equ z, 9
.equiv w, 10
//--- forward-use-takes-first-value
.long b, a
.set a, 1
.set b, 2
.long b
.set b, 3
//--- no-dead-strip
.no_dead_strip a, b
b: a:
//--- order-of-names
x = b + 1
b = 2
//--- variable-keeps-old-value
l: .long 0
m: .long 0
p = l
.long p
p = m
.long p
q = p + 4
p = 5
.long q, p
//--- label-after-variable
z = 1
.long z
z: .long z
//--- bindings
.globl g, h
.global i
.weak w, wu
.local l
.hidden h, hu
.protected g
.internal i
.extern never_used
g: h: i: w: l: plain: .Ltemporary: .long 0
//--- types-and-sizes
.type f, @function
.type o, %object
.type s, STT_FUNC
.type q "object"
.type n, @notype
.type both, @function
.type both, @object
.type undefined, @object
.size unmentioned, 4
f: o: .long 1, 2
s: q: n: both:
.size f, . - f
.size o, late
late = 12
//--- aliases
.globl g, global_alias
.type g, @function
l: .long 0
g: .long 0, 0
.size g, 8
local_alias = l + 4
same = g
further = g + 4
global_alias = l + 4
of_alias = further + 4
length = g - l
to_undefined = u + 4
.long local_alias, same, further, global_alias, of_alias, length, to_undefined, further@rel32@lo
//--- relocations
.globl g
.weak w
l: .long 0
g: w: .long l, g, w, u, l + 8, g - 4, g - l, w - l, u - ., u - l, .data, d
.quad l, u, u - ., l@rel64, l@abs64, u@rel64 - l
.long l@rel32@lo, g@rel32@hi + 12, l@abs32@lo, u@abs32@hi, l@gotpcrel, l@gotpcrel32@lo, u@gotpcrel32@hi + 4
.long (u + 4)@abs32@lo, u@ABS32@LO, SCRATCH_RSRC_DWORD0, SCRATCH_RSRC_DWORD1
.data
.long 0
d: .long l - .
//--- relocations-without-addends -triple=amdgcn--mesa3d
l: .long 0, l + 8, u + 3
//--- merged-strings
.long .La, .Lb, .Lb + 1, named
.section .rodata.str, "aMS", @progbits, 1
.La: .asciz "a"
.Lb: .asciz "bc"
named: .asciz "d"
//--- thread-local
.long t
.section .tbss
t: .zero 4
//--- common
.comm c, 12, 3
.comm plain, 4
.comm plain, 4
.long c + 4
//--- local-common no-listing
.local a
.comm a, 3, 2
.lcomm b, 5
.local c
.comm c, 8, 4
.long a, b, c
//--- weak-reference no-listing
.weakref alias, target
.weakref unused, other
.weakref both, strong
.long alias, both, strong
//--- numeric-labels
1: .long 1b, 1f, 2f
1: .long 1b
2: 0: .long 0b, 1b - 2b
10: .long 10b
//--- quoted-names
.globl "a b", "q\"\\"
"a b": "q\"\\": .long "a b", "q\"\\"@abs32@lo, "plain"
.set "x y", 3
//--- odd-names
a$b: a.b: $c: a?b: .L: _: .long a$b, $c, a?b
//--- explicit-relocations
l: .quad 0, 0, 0
.reloc l + 8, R_AMDGPU_ABS64, u + 8
.reloc l + 16, R_AMDGPU_REL32_LO, l + 4
.reloc . + 4, R_AMDGPU_ABS32, .Ltemporary
.Ltemporary: .quad 0
//--- significance
.addrsig
.addrsig_sym f
.addrsig_sym never_used
.addrsig_sym u
f: .long u
