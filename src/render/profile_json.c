/* JSON of `profile`. docs/profile.md describes the keys. */
#include "render/json_values.h"
#include "render/profile.h"

static json_t *make_optional_count(double value)
{
    return value < 0x1p63 ? make_count((uint64_t)value) : make_real(value);
}

static void fill_site(json_t *object, const ProfileSite *site)
{
    g_autofree char *kind = g_strconcat(site->space, "_", site->access, NULL);
    set_text(object, "instance", site->instance);
    set_file_line(object, site->location);
    set_text(object, "kind", kind);
    set_text(object, "unit", site->lsu_kind);
    set_nonzero(object, "width_bits", site->width_bits);
    set_real(object, "stall_pct", site->stall_pct);
    set_real(object, "occupancy_pct", site->occupancy_pct);
    set_real(object, "gb_per_s", site->gb_per_s);
    set_real(object, "efficiency_pct", site->efficiency_pct);
    set_real(object, "cache_hit_pct", site->cache_hit_pct);
    set_member(object, "requests", make_optional_count(site->requests));
    set_member(object, "used_bytes", make_optional_count(site->used_bytes));
    set_member(object, "moved_bytes", make_optional_count(site->moved_bytes));
    set_real(object, "mean_burst_words", site->burst_words);
}

static void fill_kernel(json_t *object, const ProfileKernel *kernel)
{
    set_text(object, "name", kernel->name);
    set_text(object, "file", kernel->file);
    set_count(object, "device", kernel->device);
    set_count(object, "records", kernel->records);
    set_count(object, "finished_records", kernel->finished);
    set_count(object, "launches", kernel->launches);
    set_count_if(object, "host_ns", kernel->launches > 0, kernel->host_ns);
    set_nonzero(object, "cycles", kernel->cycles);
    set_real(object, "time_ms", kernel->time_ms);
    json_t *sites = add_array(object, "sites"), *counters = add_array(object, "counters");
    for (size_t i = 0; i < kernel->site_count; i++)
        fill_site(append_object(sites), &kernel->sites[i]);
    FOR_EACH (counter, kernel->counters, kernel->counter_count) {
        json_t *entry = append_object(counters);
        set_text(entry, "instance", counter->instance);
        set_text(entry, "tag", counter->tag);
        set_count_if(entry, "compute_unit", counter->tag, counter->compute_unit);
        set_count(entry, "value", counter->value);
    }
}

char *render_profile_json(const Profile *profile, const Diagnostics *diags)
{
    json_t *root = make_root();
    set_text(root, "status", "ok");
    set_text(root, "counter_map", profile->map_path);
    set_real_if(root, "clock_mhz", profile->clock_mhz > 0, profile->clock_mhz);
    set_count(root, "records", profile->records);
    set_count(root, "transfers", profile->transfers);
    set_count(root, "transfer_ns", profile->transfer_ns);
    json_t *kernels = add_array(root, "kernels");
    for (size_t i = 0; i < profile->kernel_count; i++)
        fill_kernel(append_object(kernels), &profile->kernels[i]);
    add_diagnostics(root, diags);
    return finish_root(root);
}
