// With --read-var-info=yes the report names the local variable that holds the unset bytes.
// BUILD: gcc {-O0,-O2}
// BUILD: clang -O0
// VALGRIND-DIFFERS: its words are others
#include <fcntl.h>
#include <unistd.h>

struct frame {
    int length;
    int checksum;
};

int main(void) {
    struct frame greeting;
    greeting.length = 8;
    int sink = open("/dev/null", O_WRONLY);
    return write(sink, &greeting, sizeof greeting) < 0;  // EXPECT: UninitBuffer param=write(buf) says="inside greeting.checksum"
}
