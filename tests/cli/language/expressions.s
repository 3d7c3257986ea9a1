// Each case starts at a line of dashes with its name, and must give llvm-mc's object and listing.
// After the name may come `no-listing`, or options for both assemblers.

//--- precedence
.quad 1+2*3, 1+2<<3, 1|2+4, 2+3&1, 6^3|8, 1==1+1, 1<2==-1, 1||0&&0, 7-2-1, 64/4/2, 1<<2<<3, 2*[1+2], 5!3, 1+2!3
//--- comparisons
.quad 1==1, 1!=1, 1<>2, 1<2, 2<=2, -1>0, 3>=4, 2&&3, 0||5, !0, !7, ~0, -~5, +-+3, - - 4
//--- division-and-shifts
.quad 7/2, -7/2, 7/-2, -7%3, 7%-3, -8>>1, 1<<63, 1<<64, 1<<65, 256>>68
//--- numbers
.quad 0, 010, 0b101, 0B11, 0x1F, 0XfF, 10U, 3ull, 0x10L, 18446744073709551615, 0xffffffffffffffff, 9223372036854775808
.quad 1.5, 1e2, .5, 2.5e-3, 0x1.8p1, -1.0, 1.
//--- characters
.byte 'a', '\n', '\t', '\\', '\'', '\q', ';', '"', ' ' + 1
//--- comments
.long 1 /* a */ + /* b
 c */ 2 ; d /* e
.long 8 /2 // f
# g "
  /* h */ .long 3
a: # i

  
.long 4
//--- unknown-values
.long 1+2+k, k+(1+2), (a+1)*2-(3+k)|~k&-k, !k, -(k+1), k<<2, k==1, k<>1, k&&1, k!1, k%2, +k, k*-1, k+-4, k-4, 1-(k-1)
k = 3
a = 4
//--- functions
.quad max(1), max(-1, 2, 7, 3), or(1, 2, 4, 8, 16, 32, 64, 128, 256), alignto(5, 4), alignto(9, 3), alignto(0, 8)
.long max(late, 2) + or(late, 8), totalnumvgprs(3, 5), totalnumvgprs(9, 5), max (1, 2)
late = 5
max = 7
.long max, max + 1
//--- registers-of-cdna -mcpu=gfx90a
.long totalnumvgprs(3, 5), totalnumvgprs(0, 5), totalnumvgprs(8, 8)
//--- extra-sgprs-gfx7 -mcpu=gfx700
.irp vcc, 0, 1
.long extrasgprs(\vcc, 0, 0), extrasgprs(\vcc, 1, 0), extrasgprs(\vcc, 0, 1), extrasgprs(\vcc, 1, 1)
.endr
//--- extra-sgprs-gfx942 -mcpu=gfx942
.long extrasgprs(0, 0, 0), extrasgprs(1, 0, 1)
//--- occupancy
.irp generation, 5, 6, 7, 8, 9, 10, 11
.irp sgprs, 0, 48, 49, 57, 65, 73, 80, 81, 89, 100, 101
.irp vgprs, 0, 3, 24, 65, 256, 600
.byte occupancy(10, 4, 256, \generation, 10, \sgprs, \vgprs), occupancy(16, 16, 1024, \generation, 12, \sgprs, \vgprs)
.byte occupancy(8, 8, 512, \generation, 10, \sgprs, \vgprs)
.endr
.endr
.endr
//--- distances no-listing
.data
a: .long b - a, (b - a) / 4, a - b, (b - a) >> 1, -(a - b), (b + 4) - (a + 1), b - a + b - a, . - a, 0
b: .quad c - .
.if b - a == 36
.byte 1
.endif
.p2align 4
c: .fill (b - a) / 4, 1, 7
//--- predefined-for-hsa
.long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor, .amdgcn.gfx_generation_stepping
.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr, UC_VERSION_GFX11 | UC_VERSION_W32_BIT
.ifdef .option.machine_version_major
.byte 1
.endif
//--- predefined-for-others -triple=amdgcn -mcpu=gfx90a
.long .option.machine_version_major, .option.machine_version_minor, .option.machine_version_stepping
.long .kernel.sgpr_count, .kernel.vgpr_count, .kernel.agpr_count
.ifdef .amdgcn.gfx_generation_number
.byte 1
.endif
//--- defined-by-option --defsym=a=5 --defsym=b=-0x10 --defsym=c=010
.long a, b, c
