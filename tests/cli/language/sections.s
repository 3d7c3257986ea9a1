//--- data
.byte 1, 255, -128
.short 2, -1
.2byte 3
.value 4
.long 5, 0xffffffff
.int 6
.4byte 7
.quad 8, -1
.8byte 9
.octa 0x112233445566778899aabbccddeeff00, 1
.LONG 10
.byte
.dc 1
.dc.b 2
.dc.l 3
.dcb.w 2, 3
.dcb.d 2, 1.5
//--- floats
.float 1.5, -0.0, 3, 1e-40, 0.1, inf, -inf, nan, 0x1p-2, 16777217.0000001
.double 2.5, -1e308, 0.1, Infinity, -nan
//--- strings
.ascii "a\n\t\r\b\f\"\\", "é;//", "\x41\101\0\7", "a" "b", ""
.asciz "c", ""
.string "d/*"
//--- leb128
.uleb128 0, 127, 128, 300, 0xffffffffffffffff
.sleb128 0, 63, 64, -64, -65, -1, 0x8000000000000000
//--- late-leb128
.data
a: .uleb128 b - a
.sleb128 a - b
.fill 125, 1, 1
b: .uleb128 c - b, late
.p2align 8
c: .long c - a
late = 1000
//--- space
.zero 3
.space 2, 7
.skip 1, -1
.fill 2
.fill 2, 2, 0x1234
.fill 1, 3, 0x112233
.fill 2, 8, 0x11223344
.fill 1, 4, -1
.fill 0, 4, 1
.fill 3, 0, 1
//--- storage no-listing
.ds.b 3
.ds.l 2
.ds 1
//--- late-space
.data
a: .space n, 1
b: .fill n, 2, 5
.zero b - a
.p2align 3
c: .long c - a, c
n = 3
//--- alignment-of-code
.long 1
.p2align 4
.byte 2
.p2align 3, 0
.byte 3
.balign 8, 0xee
.long 4
.p2align 8,, 4
.p2alignl 5, 0xbf9f0000
.short 5
.balignw 8, 0x1234
.long 6
.align 16
.balign 0
//--- alignment-of-data
.data
.byte 1
.p2align 3
.byte 2
.balign 4, 9, 3
.short 3
.balignl 32, 1, 2
//--- origin
.byte 1
.org 8
a: .org a + 4, 0xff
. = . + 3
.byte 2
.org late
b: .long b
late = 32
//--- names-imply-flags
.section .text.f
.section .data.d
.section .rodata
.section .rodata.r, "w"
.section .bss.b
.section .note.n
.section .init_array.1
.section .data1
.section .textual
.section .eh_frame
.section .debug_str, "MS", @progbits, 1
.section a-b+c
.section "with space"
//--- flags-and-types
.section .a, "ax"
.section .b, "awT", @nobits
.section .c, "e", %note
.section .d, "3"
.section .e, "a", @0x70000002
.section .f, #alloc, #write, #execinstr
.section .g, "aM", @progbits, 4
.section .a
.section .a, "ax", @progbits
.section ".note.GNU-stack", "", @progbits
//--- retained
.section .kept, "aR", @progbits
//--- groups
.section .text.f, "axG", @progbits, f, comdat
.weak f
f: .long u
.section .rodata.f, "aG", @progbits, f, comdat
.section .joined, "a?", @progbits
.section .text.f, "axG", @progbits, other
.long 1
//--- unique-and-linked
f: .long 0
.section .u, "a", @progbits, unique, 1
.long 1
.section .u, "a", @progbits, unique, 2
.long 2
.section .sizes, "o", @progbits, f
.long 3
//--- stack
.data
.pushsection .a, "a"
.byte 1
.pushsection .b
.previous
.byte 2
.popsection
.byte 3
.popsection
.byte 4
.previous
.byte 5
//--- subsections
.short 1
.subsection 2
c: .long a, c - b
.text 1
.p2align 3
b: .long c
.text
a: .short 2
//--- no-bits
.bss
a: .zero 100
.p2align 6
b: .long 0
.space n
c: .fill 3, 4, 0
n = 5
//--- identification
.ident "one"
.ident "two"
//--- version no-listing
.version "x"
//--- push-a-subsection
.pushsection .data, 2
.byte 2
.popsection
.pushsection .data, 1, "aw"
.byte 1
.popsection
//--- numbered-group
.section .text.a,"axG",@progbits,12,comdat
s_endpgm
