// A derived object is deleted through a base without a virtual destructor, so sized delete gets the wrong
// size.
// BUILD: gcc -O0
struct Shape {
  int id = 0;
};

struct Polygon : Shape {
  double corners[12] = {};
};

int main() {
  Shape* shape = new Polygon;
  delete shape;  // EXPECT: MismatchedSize size=4
}
