//--- lines
.file "ignored.c"
.file 1 "a/b.c"
.file 2 "/x" "c.c"
.file 3 "/x" "d/e.c"
.file 4 "/f.c"
.loc 1 5 2
.loc 2 700 3 basic_block epilogue_begin isa 2 discriminator 700
.long 0
.loc 1 6 is_stmt 0
.long 0
.loc 1 0 0 prologue_end
.long 0
.loc 4 1 is_stmt 1
.section .text.b, "ax"
.long 0
.loc 3 9
.long 0
.zero 64
//--- advances
.file 1 "a.c"
.irp lines, 100, 100, 95, 89, 97, 106, 5000
.irp words, 0, 1, 15, 16, 17, 18, 33, 34, 35, 400
.loc 1 \lines
.long 0
.loc 1 1\lines
.long 0
.zero 4 * \words
.loc 1 1\lines
.loc 1 \lines
.long 0
.zero 4 * \words
.endr
.endr
//--- version-5
.file 0 "/work" "main.c" md5 0x00112233445566778899aabbccddeeff
.file 1 "/work" "header.h" md5 0x10112233445566778899aabbccddeeff
.file 2 "/usr" "main.c" md5 0x20112233445566778899aabbccddeeff
.loc 0 3 1
.long 0
.loc 2 4 1
.long 0
//--- version-5-with-source no-listing
.file 0 "/work" "main.c" source "int x;\n"
.file 1 "other.c"
.loc 1 1
.long 0
//--- version-5-without-root -dwarf-version=5
.file 1 "a.c"
.loc 1 1
.long 0
//--- version-3 -dwarf-version=3
.cfi_sections .debug_frame
.file 1 "a.c"
.cfi_startproc
.loc 1 1
.long 0
.cfi_endproc
//--- files-only
.file 1 "a.c"
//--- lines-across-gaps
.file 1 "a.c"
.loc 1 1
.long 0
.zero n
.loc 1 2
.long 0
n = 400
//--- frames
.cfi_sections .debug_frame, .eh_frame
.cfi_startproc
.long 0
.cfi_def_cfa 64, 8
.cfi_def_cfa_offset 16
.cfi_adjust_cfa_offset 4
.cfi_def_cfa_register s33
.cfi_offset 5, -8
.cfi_offset 5, 8
.cfi_offset v40, 8
.cfi_rel_offset s64, 4
.zero 400
.cfi_remember_state
.cfi_restore_state
.cfi_same_value a3
.zero 4000
.cfi_restore exec
.cfi_restore 300
.cfi_register pc, exec_lo
.cfi_undefined 4
.cfi_escape 1, 2
.cfi_llvm_def_aspace_cfa 64, 4, 6
.cfi_val_offset 1, 8
.cfi_endproc
.section .text.b, "ax"
.long 0
.cfi_startproc
.long 0
.cfi_endproc
//--- frames-by-default
.cfi_startproc
.long 0
.cfi_endproc
.cfi_startproc simple
.cfi_signal_frame
.long 0
.cfi_endproc
//--- own-tables-win-over-g -g no-listing
.file 1 "a.c"
.loc 1 7
.long 0
//--- return-column
.cfi_startproc
.cfi_return_column 40
s_endpgm
.cfi_endproc
