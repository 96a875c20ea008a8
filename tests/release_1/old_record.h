#ifndef OLD_RECORD_H
#define OLD_RECORD_H

void old_record(int number, const char *text);

#endif
