// The simulated CUPTI: one subscriber, and callbacks around the runtime's calls.
#include "dryrun/cupti/callbacks.h"

#include "dryrun/link.h"
#include "dryrun/stop.h"

static struct CUpti_Subscriber_st {
  atomic_bool taken;
  _Atomic(CUpti_CallbackFunc) callback;
  _Atomic(void *) data;
  atomic_bool enabled[CUPTI_RUNTIME_TRACE_CBID_SIZE];
} only;

static bool is_callback(CUpti_CallbackId id) {
  return id != CUPTI_RUNTIME_TRACE_CBID_INVALID && id < CUPTI_RUNTIME_TRACE_CBID_SIZE;
}

static void trace(RuntimeCall *call, bool returning) {
  static atomic_uint last_correlation_id;
  CUpti_CallbackFunc callback = only.callback;
  if (!callback || !is_callback(call->callback_id) || !only.enabled[call->callback_id]) return;
  if (!returning) call->correlation_id = ++last_correlation_id;
  if (!call->correlation_id) return;
  CUpti_CallbackData data = {
      .callbackSite = returning ? CUPTI_API_EXIT : CUPTI_API_ENTER,
      .functionName = call->name,
      .functionParams = call->parameters,
      .functionReturnValue = &call->result,
      .context = cuwhy_dryrun_link.current_context(),
      .correlationData = &call->correlation_data,
      .correlationId = call->correlation_id,
  };
  callback(only.data, CUPTI_CB_DOMAIN_RUNTIME_API, call->callback_id, &data);
}

EXPORTED CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                                    void *data) {
  if (!subscriber) return CUPTI_ERROR_INVALID_PARAMETER;
  if (atomic_exchange(&only.taken, true)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  only.data = data;
  only.callback = callback;
  cuwhy_dryrun_link.tracer = trace;
  *subscriber = &only;
  return CUPTI_SUCCESS;
}

#if CUDA_VERSION >= 13000
EXPORTED CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *subscriber,
                                       CUpti_CallbackFunc callback, void *data,
                                       CUpti_SubscriberParams *names) {
  (void)names;
  return cuptiSubscribe(subscriber, callback, data);
}
#endif

static CUptiResult check(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain) {
  if (subscriber != &only || !only.taken) return CUPTI_ERROR_INVALID_PARAMETER;
  return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_SUPPORTED;
}

EXPORTED CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                         CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  TRY(check(subscriber, domain));
  if (!is_callback(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  only.enabled[id] = enable;
  return CUPTI_SUCCESS;
}

EXPORTED CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                       CUpti_CallbackDomain domain) {
  TRY(check(subscriber, domain));
  for (CUpti_CallbackId id = 1; is_callback(id); id++) only.enabled[id] = enable;
  return CUPTI_SUCCESS;
}

EXPORTED CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  TRY(cuptiEnableDomain(false, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API));
  cuwhy_dryrun_link.tracer = NULL;
  only.callback = NULL;
  only.taken = false;
  return CUPTI_SUCCESS;
}

EXPORTED CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id,
                                          const char **name) {
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API) return CUPTI_ERROR_NOT_SUPPORTED;
  if (!name || !is_callback(id) || !callback_names[id]) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = callback_names[id];
  return CUPTI_SUCCESS;
}

EXPORTED CUptiResult cuptiGetVersion(uint32_t *version) {
  return ANSWER(version, CUPTI_API_VERSION);
}
