// The probe's exports, for the linker only.
void probe_watch(void) {}
void probe_site(void) {}
void probe_catch_fault(void) {}
void probe_symbol(void) {}
void probe_members(void) {}
void probe_members_when_watched(void) {}
