// The runtime does the work of these functions. They exist so that the top frame of an allocation's
// stack has the usual name, whichever library or alias was called.
        .text
        .irp name, malloc, free, calloc, realloc, reallocarray, memalign, aligned_alloc, posix_memalign, \
            valloc, pvalloc, cfree, free_sized, free_aligned_sized, malloc_usable_size, mallocx, rallocx, \
            xallocx, sallocx, nallocx, dallocx, sdallocx, mallctl, _Znwm, _Znam, _ZnwmRKSt9nothrow_t, \
            _ZnamRKSt9nothrow_t, _ZnwmSt11align_val_t, _ZnamSt11align_val_t, \
            _ZnwmSt11align_val_tRKSt9nothrow_t, _ZnamSt11align_val_tRKSt9nothrow_t, _ZdlPv, _ZdaPv, \
            _ZdlPvm, _ZdaPvm, _ZdlPvRKSt9nothrow_t, _ZdaPvRKSt9nothrow_t, _ZdlPvSt11align_val_t, \
            _ZdaPvSt11align_val_t, _ZdlPvmSt11align_val_t, _ZdaPvmSt11align_val_t, \
            _ZdlPvSt11align_val_tRKSt9nothrow_t, _ZdaPvSt11align_val_tRKSt9nothrow_t, mi_malloc_aligned, \
            mi_malloc_aligned_at, mi_zalloc, mi_zalloc_aligned, mi_zalloc_aligned_at, mi_calloc_aligned, \
            mi_calloc_aligned_at, mi_realloc_aligned, mi_realloc_aligned_at, mi_rezalloc, \
            mi_rezalloc_aligned, mi_rezalloc_aligned_at, mi_recalloc, mi_recalloc_aligned, \
            mi_recalloc_aligned_at, mi_mallocn, mi_reallocn, mi_reallocf, mi_malloc_small, \
            mi_zalloc_small, mi_heap_malloc, mi_heap_malloc_aligned, mi_heap_malloc_aligned_at, \
            mi_heap_zalloc, mi_heap_zalloc_aligned, mi_heap_zalloc_aligned_at, mi_heap_calloc, \
            mi_heap_calloc_aligned, mi_heap_calloc_aligned_at, mi_heap_realloc, mi_heap_realloc_aligned, \
            mi_heap_realloc_aligned_at, mi_heap_rezalloc, mi_heap_rezalloc_aligned, \
            mi_heap_rezalloc_aligned_at, mi_heap_recalloc, mi_heap_recalloc_aligned, \
            mi_heap_recalloc_aligned_at, mi_heap_mallocn, mi_heap_reallocn, mi_heap_reallocf, \
            mi_heap_malloc_small, mi_heap_zalloc_small, mi_free_size, mi_free_aligned, \
            mi_free_size_aligned, mi_cfree, mi_expand, mi_is_in_heap_region, mi_heap_contains_block, \
            mi_heap_set_default, mi_heap_delete, mi_heap_destroy, mi_heap_next_block, mi_new, \
            mi_new_nothrow, mi_new_n, mi_new_aligned, mi_new_aligned_nothrow, mi_new_realloc, \
            mi_new_reallocn, mi_heap_alloc_new, mi_heap_alloc_new_n, \
            _ZN22TCMallocImplementation16GetAllocatedSizeEPKv, \
            _ZN22TCMallocImplementation25GetEstimatedAllocatedSizeEm, \
            _ZN22TCMallocImplementation12GetOwnershipEPKv, scalable_realloc, scalable_aligned_malloc, \
            scalable_aligned_realloc
        .globl \name
        .hidden \name
        .type \name, @function
\name:  ud2
        .size \name, . - \name
        .endr
        .section .note.GNU-stack, "", @progbits
