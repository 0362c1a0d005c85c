struct Rect {
    long left, top, right, bottom;
};

long area(struct Rect rect) {
    return (rect.right - rect.left) * (rect.bottom - rect.top);
}
