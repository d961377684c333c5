/* Preloaded into TRex, so that it runs several cores on a machine with few CPUs. Its threads are never pinned. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define CPUS 16

/* DPDK believes in each CPU that has this file. */
int access(const char *path, int mode) {
    int (*real)(const char *, int) = dlsym(RTLD_NEXT, "access");
    unsigned cpu;
    int matched = 0;

    sscanf(path, "/sys/devices/system/cpu/cpu%u/topology/core_id%n", &cpu, &matched);
    return matched && cpu < CPUS ? 0 : real(path, mode);
}

int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *cpus) {
    return 0;
}
