// Preloaded by the tests, this lets WebKitWebDriver drive the unmodified program.
// WebKit takes commands only for a view that was made for automation, and Wails
// has no option for that.
#include <webkit2/webkit2.h>

static WebKitWebView *give_view(WebKitAutomationSession *session, gpointer view) { return view; }

static void offer_view(WebKitWebContext *context, WebKitAutomationSession *session, gpointer view) {
    WebKitApplicationInfo *info = webkit_application_info_new();
    webkit_application_info_set_name(info, "Chaperone");
    webkit_automation_session_set_application_info(session, info);
    webkit_application_info_unref(info);
    g_signal_connect(session, "create-web-view", G_CALLBACK(give_view), view);
}

// Takes the place of the constructor that Wails calls.
GtkWidget *webkit_web_view_new_with_user_content_manager(WebKitUserContentManager *manager) {
    g_unsetenv("LD_PRELOAD"); // the helper processes have no use for it
    WebKitWebContext *context = webkit_web_context_get_default();
    webkit_web_context_set_automation_allowed(context, TRUE);
    GtkWidget *view = g_object_new(WEBKIT_TYPE_WEB_VIEW, "web-context", context, "user-content-manager", manager,
                                   "is-controlled-by-automation", TRUE, NULL);
    g_signal_connect(context, "automation-started", G_CALLBACK(offer_view), view);
    return view;
}
