// The page's script and style as C strings. bundle.cmake builds the two files and names their folder.

        .section .rodata
        .globl mylna_viewer_script, mylna_viewer_style
mylna_viewer_script:
        .incbin "viewer.js"
        .byte 0
mylna_viewer_style:
        .incbin "viewer.css"
        .byte 0

        .section .note.GNU-stack, "", @progbits
