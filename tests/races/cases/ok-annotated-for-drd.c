// about: drd.h's annotations, and a suppression of DRD's kind
// build: gcc -O0 -g
// args: --tool=drd --check-stack-var=yes --suppressions={cases}/../drd.supp
// expect: clean
#include <pthread.h>
#include <valgrind/drd.h>

static int ignored, unrecorded, suppressed;

static void sloppy_count(void) { suppressed++; }

static void *work(void *arg) {
    ANNOTATE_THREAD_NAME("worker");
    ignored++;
    ANNOTATE_IGNORE_READS_AND_WRITES_BEGIN();
    unrecorded++;
    ANNOTATE_IGNORE_READS_AND_WRITES_END();
    sloppy_count();
    return arg;
}

int main(void) {
    DRD_IGNORE_VAR(ignored);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
}
