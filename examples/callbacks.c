static int shift(int x) { return x << 1; }
static int unshift(int x) { return x >> 1; }
static int up(int x) { return x + 1; }
static int down(int x) { return x - 1; }

static const struct { int (*pack)(int), (*unpack)(int); } codecs[] = {{shift, unshift}, {up, down}};

int send(int codec, int x) { return codecs[codec].pack(x); }
int receive(int codec, int x) { return codecs[codec].unpack(x); }
