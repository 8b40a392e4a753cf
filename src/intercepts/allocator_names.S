// The runtime does the work of these functions. They exist so that the top frame of an allocation's
// stack has the usual name, whichever library or alias was called.
        .text
        .irp name, malloc, free, calloc, realloc, reallocarray, memalign, aligned_alloc, posix_memalign, \
            valloc, pvalloc, cfree, free_sized, free_aligned_sized, malloc_usable_size, \
            mallocx, rallocx, xallocx, sallocx, nallocx, dallocx, sdallocx, \
            _Znwm, _Znam, _ZnwmRKSt9nothrow_t, _ZnamRKSt9nothrow_t, _ZnwmSt11align_val_t, _ZnamSt11align_val_t, \
            _ZnwmSt11align_val_tRKSt9nothrow_t, _ZnamSt11align_val_tRKSt9nothrow_t, \
            _ZdlPv, _ZdaPv, _ZdlPvm, _ZdaPvm, _ZdlPvRKSt9nothrow_t, _ZdaPvRKSt9nothrow_t, \
            _ZdlPvSt11align_val_t, _ZdaPvSt11align_val_t, _ZdlPvmSt11align_val_t, _ZdaPvmSt11align_val_t, \
            _ZdlPvSt11align_val_tRKSt9nothrow_t, _ZdaPvSt11align_val_tRKSt9nothrow_t
        .type \name, @function
\name:  ud2
        .size \name, . - \name
        .endr
        .section .note.GNU-stack, "", @progbits
