using System;
using System.Runtime.InteropServices;
using System.Threading;

// Compiled code, a collector that scans stacks conservatively, and the faults that become exceptions.
class Managed {
  [DllImport("planted")] static extern int planted_bugs();

  Managed left, right;

  static Managed Grow(int depth) => depth == 0 ? null : new Managed { left = Grow(depth - 1), right = Grow(depth - 1) };
  static int Size(Managed tree) => tree == null ? 0 : 1 + Size(tree.left) + Size(tree.right);

  static void Fault(Managed nothing, int zero) {
    try {
      Console.WriteLine(nothing.left);
    } catch (NullReferenceException) {
      Console.WriteLine("null");
    }
    try {
      Console.WriteLine(1 / zero);
    } catch (DivideByZeroException) {
      Console.WriteLine("zero");
    }
  }

  static void Main(string[] arguments) {
    var sums = new long[2];
    var other = new Thread(() => { for (int i = 0; i < 50; i++) sums[1] += Size(Grow(11)); });
    other.Start();
    for (int i = 0; i < 50; i++) sums[0] += Size(Grow(11)) + i.ToString().Length;
    GC.Collect();
    other.Join();
    Console.WriteLine(sums[0] + " " + sums[1]);
    Fault(Grow(0), arguments.Length);
    Console.WriteLine(planted_bugs());
  }
}
