// The one camera behind the screen, picking and saved pictures. It has no perspective, so a scale bar holds at any depth.
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const mixed = (a, ofA, b, ofB) => a.map((value, axis) => value * ofA + b[axis] * ofB);

class Camera {
  axes = DATA.facing; // right, up, and toward the reader
  centre = [0, 0, 0];
  reach = 1; // from the centre to the nearer edge of the view, in the model's unit
  size = [1, 1]; // in CSS pixels

  get scale() {
    return Math.min(...this.size) / 2 / this.reach;
  }

  // In CSS pixels from the top left.
  project(point) {
    const offset = mixed(point, 1, this.centre, -1);
    return [this.size[0] / 2 + this.scale * dot(offset, this.axes[0]), this.size[1] / 2 - this.scale * dot(offset, this.axes[1])];
  }

  // By angles in radians: the near side moves right, then down.
  turn(across, down) {
    const spun = (a, b, angle) => [mixed(a, Math.cos(angle), b, Math.sin(angle)), mixed(b, Math.cos(angle), a, -Math.sin(angle))];
    let [right, up, toward] = this.axes;
    [right, toward] = spun(right, toward, across);
    [up, toward] = spun(up, toward, -down);
    this.axes = [right, up, toward];
  }

  pan(right, down) {
    this.centre = mixed(this.centre, 1, mixed(this.axes[0], -right, this.axes[1], down), 1 / this.scale);
  }

  // What lies at the pixel `at` stays there.
  zoom(factor, at = this.size.map((side) => side / 2)) {
    const [right, down] = mixed(at, 1, this.size, -0.5);
    this.pan(-right, -down);
    this.reach = clamp(this.reach / factor, DATA.bond, Math.max(this.reach, 20 * this.fittedReach));
    this.pan(right, down);
  }

  // So that these beads fill the view.
  fit(model, beads) {
    const ends = this.axes.map(() => [Infinity, -Infinity]);
    for (const bead of beads) {
      const point = pointOf(model, bead);
      ends.forEach((end, axis) => {
        end[0] = Math.min(end[0], dot(point, this.axes[axis]));
        end[1] = Math.max(end[1], dot(point, this.axes[axis]));
      });
    }
    this.centre = ends.reduce((sum, [low, high], axis) => mixed(sum, 1, this.axes[axis], (low + high) / 2), [0, 0, 0]);
    const needed = this.size.map((side, axis) => ((ends[axis][1] - ends[axis][0]) * Math.min(...this.size)) / side);
    this.reach = this.fittedReach = 0.55 * Math.max(...needed) + DATA.bond;
  }
}
