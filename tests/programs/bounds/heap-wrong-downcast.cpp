// A small object is cast to a large type, and a far member lies in another live block.
// BUILD: {gcc,clang} {-O0,-O2}
// VALGRIND-DIFFERS: it misses this
#include <cstdio>

struct Node { long fields[32] = {}; };
struct Element : Node { long attributes[5], flags; };

__attribute__((noinline)) void hide(Node *node) {
    static_cast<Element *>(node)->flags = 1;  // EXPECT: InvalidWrite size=8 says="40 bytes after a block of size 256"
}

int main() {
    Node *volatile nodes[16];
    for (auto &node : nodes) node = new Node;
    hide(nodes[5]);
    for (Node *node : nodes) delete node;
    std::puts("finished");
}
