// Kernels in SYCL's usual styles, each checked against the host. `sycl.py` builds and runs it.
// It prints, for each, a name, the seconds of its first run and of its best, and a checksum.
#include <sycl/sycl.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

namespace {

constexpr size_t N = 1 << 22, SIDE = 512, TILE = 16, GROUP = 256;
using Clock = std::chrono::steady_clock;

double since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// `check` gives the result's checksum, and ends the program if the result is wrong.
void measure(const char *name, auto launch, auto check) {
    double first = 0, best = 1e9, total = 0;
    for (int run = 0; run < 3 || total < 0.3; run++) {
        auto start = Clock::now();
        launch().wait_and_throw();
        double seconds = since(start);
        if (run == 0) first = seconds;
        else best = std::min(best, seconds), total += seconds;
    }
    std::printf("%s %g %g %.9g\n", name, first, best, check());
}

double compare(size_t count, auto &&got, auto expected, double tolerance = 0) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double own = got[i], wanted = expected(i);
        if (!(std::abs(own - wanted) <= tolerance * (1 + std::abs(wanted)))) {
            std::fprintf(stderr, "element %zu is %g, not %g\n", i, own, wanted);
            std::exit(1);
        }
        sum += own;
    }
    return sum;
}

void buffers(sycl::queue &q, const float *x) {
    sycl::buffer<float> in(x, N), out(N);
    auto launch = [&] {
        return q.submit([&](sycl::handler &h) {
            sycl::accessor from(in, h, sycl::read_only);
            sycl::accessor to(out, h, sycl::write_only, sycl::no_init);
            h.parallel_for(N, [=](sycl::id<1> i) { to[i] = 2 * from[i] + 1; });
        });
    };
    measure("buffers", launch, [&] { return compare(N, out.get_host_access(), [=](size_t i) { return 2 * x[i] + 1; }); });
}

void usm(sycl::queue &q, const float *x, float *y) {
    auto launch = [&] { return q.parallel_for(N, [=](size_t i) { y[i] = sycl::exp(x[i] / 16) * sycl::sin(x[i]); }); };
    auto expected = [=](size_t i) { return std::exp(x[i] / 16.) * std::sin(double(x[i])); };
    measure("usm_math", launch, [&] { return compare(N, y, expected, 1e-5); });
}

void local_memory(sycl::queue &q, const float *x, float *y) {
    auto launch = [&] {
        return q.submit([&](sycl::handler &h) {
            sycl::local_accessor<float, 2> a({TILE, TILE}, h), b({TILE, TILE}, h);
            h.parallel_for(sycl::nd_range<2>({SIDE, SIDE}, {TILE, TILE}), [=](sycl::nd_item<2> item) {
                size_t row = item.get_global_id(0), column = item.get_global_id(1);
                size_t i = item.get_local_id(0), j = item.get_local_id(1);
                float sum = 0;
                for (size_t start = 0; start < SIDE; start += TILE) {
                    a[i][j] = x[row * SIDE + start + j];
                    b[i][j] = x[(start + i) * SIDE + column];
                    sycl::group_barrier(item.get_group());
                    for (size_t k = 0; k < TILE; k++) sum += a[i][k] * b[k][j];
                    sycl::group_barrier(item.get_group());
                }
                y[row * SIDE + column] = sum;
            });
        });
    };
    auto expected = [=](size_t at) {
        float sum = 0;
        for (size_t k = 0; k < SIDE; k++) sum += x[at / SIDE * SIDE + k] * x[k * SIDE + at % SIDE];
        return sum;
    };
    measure("local_memory", launch, [&] { return compare(SIDE * SIDE, y, expected); });
}

void reduction(sycl::queue &q, const float *x, long *total) {
    auto launch = [&] {
        auto sum = sycl::reduction(total, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
        return q.parallel_for(sycl::range(N), sum, [=](sycl::id<1> i, auto &own) { own += long(x[i]); });
    };
    measure("reduction", launch, [&] { return compare(1, total, [=](size_t) { return std::accumulate(x, x + N, 0.); }); });
}

void sub_groups(sycl::queue &q, const float *x, float *y) {
    auto launch = [&] {
        return q.parallel_for(sycl::nd_range<1>(N, GROUP), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
            auto lanes = item.get_sub_group();
            float own = x[item.get_global_id(0)];
            y[item.get_global_id(0)] = sycl::inclusive_scan_over_group(lanes, own, sycl::plus<>()) +
                                       sycl::permute_group_by_xor(lanes, own, 1);
        });
    };
    auto expected = [=](size_t i) { return std::accumulate(x + i / 16 * 16, x + i + 1, x[i ^ 1]); };
    measure("sub_groups", launch, [&] { return compare(N, y, expected); });
}

void histogram(sycl::queue &q, const float *x, long *bins) {
    using Counter = sycl::atomic_ref<long, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    auto launch = [&] {
        auto cleared = q.fill(bins, 0L, 32);
        return q.parallel_for(N / 4, cleared, [=](size_t i) { Counter(bins[int(x[i]) + 11])++; });
    };
    auto expected = [=](size_t bin) { return std::count(x, x + N / 4, bin - 11.f); };
    measure("atomics", launch, [&] { return compare(32, bins, expected); });
}

}  // namespace

int main() {
    auto start = Clock::now();
    sycl::queue q(sycl::cpu_selector_v);
    q.single_task([] { sycl::ext::oneapi::experimental::printf("printf says %d, %.2f and %s\n", 7, 0.5f, "text"); }).wait();
    std::printf("start %g\n", since(start));

    float *x = sycl::malloc_shared<float>(N, q), *y = sycl::malloc_shared<float>(N, q);
    long *counts = sycl::malloc_shared<long>(32, q);
    for (size_t i = 0; i < N; i++) x[i] = int(i * 2654435761u % 23) - 11;
    buffers(q, x);
    usm(q, x, y);
    local_memory(q, x, y);
    reduction(q, x, counts);
    sub_groups(q, x, y);
    histogram(q, x, counts);
    for (void *memory : {(void *)x, (void *)y, (void *)counts}) sycl::free(memory, q);
}
