/* `stallcast profile`. */
#include "clients/commands/call.h"
#include "render/profile.h"

static ExitStatus run_profile(Call *call)
{
    ProfileRequest request = {};
    const CommandLine *line = call_parse(call, &request);
    if (!line)
        return EXIT_USAGE;
    if (line->operand_count == 0)
        return call_fail_usage(call, "name a profile.mon");
    if (line->operand_count > 2)
        return call_fail_usage(call,
                               "profile takes one profile.mon and one counter map, so not '%s'",
                               line->operands[2]);
    request.path = line->operands[0];
    request.map_path = line->operand_count == 2 ? line->operands[1] : NULL;
    request.clock_mhz = line->request.run.clock_mhz;
    const Profile *profile = profile_read(call->arena, &request, call->diags);
    if (!profile)
        return EXIT_BAD_INPUT;
    call->output = call->json ? render_profile_json(profile, call->diags)
                              : render_profile_text(profile, call->diags, call->colour);
    return EXIT_DONE;
}

static const OptionGroup profile_options = {
    .options = (const Option[]){
        {"--clock-mhz", .help = "the kernel clock (default: the build's, if its files give it)"},
        {"--launch", "N", "only each kernel's Nth launch (default: the sum of all)",
         OPTION_FIELD(ProfileRequest, launch), .min = 1, .max = 1e12},
        {},
    }};

const Command profile_command = {
    .name = "profile",
    .operands = "profile.mon",
    .summary = "What did the board measure?",
    .description =
        "Usage: stallcast profile profile.mon [K.aocx|K.bc.profiler.xml] [OPTIONS]\n"
        "\n"
        "Prints the counters of an `aoc -profile` build, by source line, in the columns of `sim`.\n"
        "The second file names the counters; by default it is looked for beside the first.\n",
    .syntax = {.groups = {&profile_options}},
    .epilogue = "Example:\n  stallcast profile profile.mon bin/kernel.aocx\n",
    .run = run_profile,
};
