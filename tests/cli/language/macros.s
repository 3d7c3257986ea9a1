//--- arguments
.macro show a b=5 c:vararg
.ascii "[\a][\b][\c]"
.endm
show 1 2 3 4
show 1 + 2 3
show 1 +2, -3
show 1 -2
show 1+ 2 3
show (1, 2) [3, 4], x,  y ,z
show ( 1  2 ) 3
show b=2, a=3
show a = 4
show ,,
show v[1:2] v[3 + 1:4]
show a.b c .d
show a . b
show x == 2 y
show 1 < 2 >> 3 && 4
show ~1 ~2 !3 %4
show a:1 b : 2
show 1 , 2 ; comment
show 1 /* comment */, 2 // comment
show "a b" "c,d"
show 1, 2, c=3 4
show ',' 'x'
show |v1| -|v2|
//--- plain-arguments
.macro show a b=5 c=6
.ascii "[\a][\b][\c]"
.endm
show
show 1
show 1,
show 1,,3
show a_name_of_sixteen,(((a)+(b))*((c)+(d))),x/2 ; comment
show x==1 , x<=2, x!=3// comment
show 1, b=2
show 1,	2
show f(1,2), ), 3
show 1, 2 3
//--- parameters
.macro a, x, y
.long \x, \y
.endm
.macro b x:req y = 2 + 1 z="7"
.long \x, \y, \z
.endmacro
.macro .dotted x
.long \x
.endm
.macro empty
.endm
a 1, 2
b 1
b 1,, 3
.dotted 4
l: empty
//--- many-parameters
.macro m a b c d e f g h i j k l m n o p q r s t=20
.byte \a, \j, \q, \s, \t
.endm
m 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19
//--- substitution
.macro m a ab
.ascii "\a\ab \a\()b \a+\ab \n"
label_\a\()_\@: .long \@, \+
.endm
.macro other
.long \@, \+
.endm
m 1 2
other
m x y
//--- nested-definition
.macro outer name value
.macro \name extra
.long \value + \extra
.endm
.endm
outer one 1
outer two 2
one 10
two 20
.purgem one
outer one 3
one 30
//--- recursion-and-exit
.macro count n
.if \n == 0
.exitm
.endif
.long \n
count \n-1
.byte \n
.endm
count 5
//--- exit-leaves-only-the-loop
.macro m
.rept 3
.byte 1
.exitm
.endr
.byte 2
.endm
m
//--- hides-a-directive
.macro .long x
.short \x
.endm
.long 1
.purgem .long
.long 2
//--- purges-itself
.macro once
.purgem once
.byte 1
.endm
once
//--- alternate
.altmacro
.macro m a b
.ascii "a&b a \a&\b \a ba"
.endm
m %1+2, <x, !>y>
m <a>, %-5
n = 3
m %n * 2, n
.irp q, %n + 1, <4,5>
.long q
.endr
.noaltmacro
m %n, 2
//--- symbols-by-number
.altmacro
.macro define index
value_\index = \index * \index
.endm
i = 0
.rept 4
define %i
i = i + 1
.endr
.long value_3
//--- repeat
i = 0
.rept 3
  .rep 2
    .byte i
    i = i + 1
  .endr
.endr
.rept 0
.error "never"
.endr
.rept 2
.endr
.rept 3
.byte \+
.endr
//--- over-arguments
.irp x, 1 2, 3 + 4
.long \x, \@, \+
.endr
.irp x, 1,, 2
.long 9\x
.endr
.irp x,
.long 8\x
.endr
.irp x, "a b"
.ascii "\x"
.endr
.irp a, 1, 2
.irp b, 3, 4
.byte \a\b
.endr
.endr
//--- over-bytes
.irpc x, 123
.byte \x
.endr
.irpc x, "a b"
.ascii "<\x>"
.endr
//--- ends-in-comments-and-strings
.macro m
/*
.endm
*/
.ascii "/*" ; .endm
// it's "odd
.endm
m
.rept 2
/* .endr */ .byte '"'
.endr
//--- number-tests
.irp test, if, ifne, ifeq, ifgt, ifge, iflt, ifle
.irp n, -1, 0, 1
.\test \n
.byte 1
.else
.byte 0
.endif
.endr
.endr
//--- symbol-tests
label:
constant = 1
alias = nothing
.globl declared
.irp test, ifdef, ifndef, ifnotdef
.irp name, label, constant, alias, declared, later, unknown
.\test \name
.byte 1
.else
.byte 0
.endif
.endr
.endr
later:
//--- text-tests no-listing
.macro try test:vararg
\test
.byte 1
.else
.byte 0
.endif
.endm
try .ifb
try .ifb x
try .ifnb x y
try .ifc a, a
try .ifc a b ,  a b
try .ifc a, A
try .ifc ,
try .ifnc v[0:1], v[0:1]
try .ifeqs "a", "a"
try .ifnes "a", "a "
//--- branches
.irp n, 0, 1, 2, 3
.if \n == 0
.byte 10
.elseif \n == 1
  .if 0
  .else
  .byte 11
  .endif
.elseif \n < 3
.byte 12
.ELSE
.byte 13
.ENDIF
.endr
//--- skipped-text
.if 0
this is not ( assembly
.if undefined_symbol
.else
.endif
.iffy
/*
.endif
*/
.ascii ".endif ;"
.elseif 1
.byte 1
.elseif undefined_symbol
.endif
//--- end
.byte 1
.end
not read
//--- macros-off
.macro s_endpgm
  s_nop 1
.endm
.macros_off
s_endpgm
.macros_on
s_endpgm
