/* When processes ended, and how old a record was by then. */
#include "decode/report/survey.h"

static void end_at(Fate *fate, const Clock *clock, uint64_t ticks)
{
    const Clock *piece = clock_piece(clock, ticks);
    int64_t time = piece_time_ns(piece, ticks);
    if (time + piece->order_shift_ns > fate->end_ns + fate->end_shift_ns) {
        fate->end_ns = time;
        fate->end_shift_ns = piece->order_shift_ns;
    }
}

static void end_story(Survey *survey, Story *story)
{
    Fate *fate = &survey->fates[story->thread->process->index];
    fate->is_live &= story->thread->life != THREAD_STAYED;
    if (!story->records)
        return;
    const KeptRecord *last = story_last(story, 0);
    story->has_ended |= last->point->built_in == BUILT_IN_END_OF_THREAD;
    fate->failed_assertion |= ends_in_assertion(story);
    end_at(fate, &survey->trace->clock, last->record.ticks);
}

void settle_fates(Survey *survey)
{
    const Trace *trace = survey->trace;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        Fate *fate = &survey->fates[process->index];
        *fate = (Fate){.process = process, .is_live = process->ending == ENDING_RUNNING};
        end_at(fate, &trace->clock, process->end_ticks ? process->end_ticks : trace->start_ticks);
        survey->losses.counts[RECORD_OVERWRITTEN] += process->overwritten;
    }
    for (size_t i = 0; i < survey->stories.count; i++)
        end_story(survey, survey->stories.items[i]);
    survey->end_ns = survey->start_ns;
    int64_t now = wall_ns();
    for (size_t i = 0; i < trace->processes.count; i++) {
        const TraceProcess *process = trace->processes.items[i];
        Fate *fate = &survey->fates[process->index];
        if (fate->is_live && now > fate->end_ns) {
            fate->end_ns = now;
            fate->end_shift_ns = 0;
        } else if (died_of_crash(process)) {
            fate->end_ns = fate->end_shift_ns = 0;
            end_at(fate, &trace->clock, process->crash->record.ticks);
        }
        if (fate->end_ns > survey->end_ns)
            survey->end_ns = fate->end_ns;
    }
}

int64_t age_ns(const Survey *survey, const Story *story, const KeptRecord *kept)
{
    const Clock *clock = &survey->trace->clock;
    Fate end = story->crash ? (Fate){0} : *fate_of(survey, story);
    if (story->crash)
        end_at(&end, clock, story->crash->record.ticks);
    Fate start = {0};
    end_at(&start, clock, kept->record.ticks);
    return (end.end_ns + end.end_shift_ns) - (start.end_ns + start.end_shift_ns);
}
