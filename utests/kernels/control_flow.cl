kernel void nested_branches(global int *out, int n) {
    int i = get_global_id(0), r = 0;
    if (i & 1) {
        if (n > 2)
            r = i % 3 ? 1 : 2;
        else
            out[i] = -1;
    } else if (i % 5 == 0 || (i > 50 && i % 7 == 0)) {
        r = 3;
    } else {
        out[i] = 40;
    }
    out[i] += r;
}

kernel void constants_meet_at_a_join(global int *out, int a, int b) {
    int i = get_global_id(0), r;
    if (i % 3 == 0) {
        out[i] = 100;
        r = a;
    } else {
        r = b;
    }
    // `r` is made of uniform values, yet differs between lanes.
    for (int k = 0; k < r; k++)
        out[i] += k;
}

kernel void collatz(global int *out) {
    int i = get_global_id(0), steps = 0;
    for (uint n = i + 1; n != 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    out[i] = steps;
}

kernel void break_and_continue(global int *out, int n) {
    int i = get_global_id(0), sum = 0;
    for (int k = 0; k < n; k++) {
        if ((k + i) % 3 == 0)
            continue;
        if (k * k > i)
            break;
        sum += k;
    }
    out[i] = sum;
}

kernel void uniform_value_leaves_a_divergent_loop(global int *out, global const int *table) {
    int i = get_global_id(0), k = 0, seen;
    do
        seen = table[k++];
    while (seen < i);
    out[i] = seen * 1000 + k;
}

kernel void exits_of_several_levels(global int *out, int n) {
    int i = get_global_id(0), a, b, c;
    for (a = 0; a < n; a++) {
        for (b = 0; b < n; b++) {
            for (c = 0; c < n; c++) {
                if (c > a + b)
                    goto next_a;
                if (a * 25 + b * 5 + c == i)
                    goto found;
                if (a * b * c == i + 1) {
                    out[i] = -a;
                    return;
                }
            }
        }
    next_a:;
    }
    out[i] = 9999;
    return;
found:
    out[i] = a * 100 + b * 10 + c;
}

kernel void uniform_exit_from_a_divergent_loop(global int *out, int n) {
    int i = get_global_id(0), k = 0;
    while (true) {
        if (k == n) {
            out[i] = -k;
            break;
        }
        if (k == i % 11) {
            out[i] = k;
            break;
        }
        k++;
    }
}

kernel void switch_with_fall_through(global int *out) {
    int i = get_global_id(0), r = 0;
    switch (i % 9) {
    case 0:
        r += 1;
    case 1:
        r += 10;
        break;
    default:
        r += 100;
    case 4:
    case 5:
        r += 1000;
        break;
    case 7:
        return;
    }
    out[i] = r;
}

kernel void switch_as_a_table(global int *out) {
    int i = get_global_id(0), r = -1;
    switch (i & 7) {
    case 0: r = 17; break;
    case 1: r = 3; break;
    case 2: r = 99; break;
    case 3: r = -4; break;
    case 4: r = 56; break;
    case 5: r = 8; break;
    }
    out[i] = r;
}

kernel void state_machine(global int *out) {
    int i = get_global_id(0), state = i % 3, value = i;
    for (;;) {
        switch (state) {
        case 0:
            value += 7;
            state = value & 1 ? 1 : 2;
            continue;
        case 1:
            value *= 3;
            state = 0;
            break;
        case 2:
            value += 1;
            state = 1;
            break;
        }
        if (value > 500)
            break;
    }
    out[i] = value;
}

kernel void early_returns(global int *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    out[i] = 1;
    if (i % 4 == 0)
        return;
    for (int k = 0; k < 5; k++) {
        if (k == i % 7)
            return;
        out[i] += 10;
    }
    out[i] += 100;
}

kernel void goto_into_a_loop(global int *out) {
    int i = get_global_id(0), k = 0, r = 0;
    if (i % 3 == 1)
        goto middle;
    while (k < i % 6) {
        r = r * 2 + 1;
    middle:
        r += 5;
        k++;
    }
    out[i] = r;
}

kernel void duffs_device(global int *out) {
    int i = get_global_id(0), count = i % 13 + 1, rounds = (count + 3) / 4, r = 0;
    switch (count % 4) {
        do {
        case 0: r += 1;
        case 3: r += 10;
        case 2: r += 100;
        case 1: r += 1000;
        } while (--rounds > 0);
    }
    out[i] = r;
}

// No lane enters, so neither the null pointer nor the endless loop may be touched.
kernel void branch_that_no_lane_takes(global int *out, global volatile int *null, int step) {
    int i = get_global_id(0);
    if (out[i] != 0) {
        for (int k = 0; k < 10; k += step)
            *null += 1;
        out[i] = null[1];
    }
    out[i] += i;
}

kernel void one_lane_stores_to_a_uniform_address(global int *out, int chosen) {
    if (get_global_id(0) == chosen)
        out[0] = get_global_id(0) * 3;
}

kernel void short_circuit_with_effects(global int *out) {
    int i = get_global_id(0), calls = 0;
    bool r = (++calls, i & 1) && (calls += 10, i & 2) || (calls += 100, i & 4);
    out[i] = calls * 2 + r;
}

kernel void values_swap_in_a_loop(global int *out) {
    int i = get_global_id(0), a = 1, b = i;
    for (int k = 0; k < i % 5; k++) {
        int t = a;
        a = b;
        b = t;
    }
    out[i] = a * 1000 + b;
}
